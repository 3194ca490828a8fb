# Targets:
#   sidecar    Argo CD's plugin sidecar (the default)
#   function   the kustomize container function
#   job        krender-job
ARG PYTHON_IMAGE=python:3.13-slim-bookworm
ARG ARGOCD_IMAGE=quay.io/argoproj/argocd:v3.4.3

FROM ${ARGOCD_IMAGE} AS argocd

FROM ${PYTHON_IMAGE} AS build
COPY pyproject.toml constraints.txt README.md LICENSE /build/
COPY renderer /build/renderer
RUN python -m venv /opt/krender \
 && /opt/krender/bin/pip install --no-cache-dir --no-compile --constraint /build/constraints.txt /build
# Bytecode that is checked by time stamp goes stale when a registry or a builder resets those.
RUN python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash /opt/krender/lib

FROM ${PYTHON_IMAGE} AS runtime
# The base image has no bytecode, and on a read-only root each run would compile it again.
RUN python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -x '/(tests?|site-packages)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=build /opt/krender /opt/krender
ENV PATH=/opt/krender/bin:$PATH HOME=/tmp PYTHONDONTWRITEBYTECODE=1
# Argo CD's own user, so that the repo server may open the sidecar's socket.
USER 999:999

FROM runtime AS job
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["krender-job"]

FROM runtime AS renderer
# For yaml_file. Argo CD's own, so that a kustomization builds as it did before krender.
COPY --from=argocd /usr/local/bin/kustomize /opt/krender/bin/kustomize

FROM renderer AS function
WORKDIR /source
ENTRYPOINT ["krender", "fn"]

FROM renderer AS sidecar
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
ENTRYPOINT ["/var/run/argocd/argocd-cmp-server"]
