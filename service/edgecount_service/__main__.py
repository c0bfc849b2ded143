from edgecount_service.cli import main

main()
