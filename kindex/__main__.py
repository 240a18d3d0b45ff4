from kindex.cli.main import main

raise SystemExit(main())
