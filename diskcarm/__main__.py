from diskcarm.cli import main

main()
