from everdict.cli import main

main()
