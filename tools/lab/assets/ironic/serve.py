"""Runs Ironic's API and conductor in one process on a new database. Ironic's own arguments are passed on."""
import os
import sys
from pathlib import Path

from ironic.cmd import singleprocess

import bcrypt
from ironic.db.sqlalchemy import models
from sqlalchemy import create_engine

hashed = bcrypt.hashpw(os.environ["LAB_PASSWORD"].encode(), bcrypt.gensalt(4)).decode()
Path("htpasswd").write_text(f"{os.environ['LAB_USERNAME']}:{hashed}\n")
for old in Path().glob("ironic.db*"):
    old.unlink()
models.Base.metadata.create_all(create_engine("sqlite:///ironic.db"))
sys.exit(singleprocess.main())
