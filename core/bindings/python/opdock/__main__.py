from _opdock_command import main

main()
