from twagents.cli import main

main()
