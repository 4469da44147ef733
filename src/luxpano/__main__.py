from luxpano.cli.main import main

main()
