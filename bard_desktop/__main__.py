import sys

from bard_desktop.cli import main

sys.exit(main())
