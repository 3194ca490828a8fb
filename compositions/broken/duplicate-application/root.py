"""Broken on purpose: two Applications are called `api`."""

from krender import apps

api = apps.Application("api", path="apps/api", namespace="shop")
web = apps.Application("api", path="apps/web", namespace="shop")

apps.group([api, web], repo_url="https://git.example/infra.git")
