from bayes_smooth.cli import main

main()
