from chipmcp_tools.cli import main

main()
