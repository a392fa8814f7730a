from typolearn.cli.main import main

main()
