"""One instance for each tier. Its RGD comes from the Application `platform`."""

from apps.platform.api import ApiSpec, api

from krender import instance, parameter

tier = parameter("tier", default="staging")
instance(api, tier, namespace="shop", spec=ApiSpec(name=f"api-{tier}"))
