from canvasd.cli import main

main()
