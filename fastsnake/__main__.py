from fastsnake.cli import main

main()
