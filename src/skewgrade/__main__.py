from skewgrade.cli import main

main()
