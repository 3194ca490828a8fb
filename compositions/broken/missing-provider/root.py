"""Broken on purpose: nothing builds the image or makes `stripe`, and `db` comes too late."""

from krender import apps

api = apps.Application("api", path="apps/api", namespace="shop", needs=[apps.Image("api")])
db = apps.Application("db", path="apps/db", namespace="shop")

apps.group([api, db], repo_url="https://git.example/infra.git")
