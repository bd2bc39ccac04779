from akapen.cli import main

main()
