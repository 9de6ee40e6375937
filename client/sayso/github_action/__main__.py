import sys

from sayso.github_action.steps import main

sys.exit(main(sys.argv[1]))
