"""What the folders in `outputDir` are called."""

import re

SCRATCH_PREFIX = ".canvasd-tmp-"
FOLDER_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ-[a-z][a-z0-9-]*-(?P<id>[0-9a-f]{12})")
