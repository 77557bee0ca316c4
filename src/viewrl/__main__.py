"""`python -m viewrl`."""

from viewrl.cli import main

raise SystemExit(main())
