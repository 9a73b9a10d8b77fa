ARG BASE=docker.io/library/node:24-bookworm-slim
# Each program is copied from its makers' own image.
ARG KUSTOMIZE=registry.k8s.io/kustomize/kustomize:v5.8.1
ARG SOPS=ghcr.io/getsops/sops:v3.13.1-alpine

FROM ${KUSTOMIZE} AS kustomize
FROM ${SOPS} AS sops

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN npm pack && npm install --global --prefix /opt/hostwright ./hostwright-*.tgz

FROM ${BASE}
LABEL org.opencontainers.image.title="Hostwright" \
      org.opencontainers.image.description="A GitOps reconciler for servers and the Kubernetes Nodes on them" \
      org.opencontainers.image.licenses="Apache-2.0"
# git and ssh fetch the inventory, gpg checks signed commits, and tini reaps the processes that git leaves.
# A base that has them all needs no apt.
RUN if ! { command -v git && command -v ssh && command -v gpg && command -v tini; }; then \
      apt-get update \
      && apt-get install --yes --no-install-recommends ca-certificates git gpg openssh-client tini \
      && rm -rf /var/lib/apt/lists/*; \
    fi \
    && install -d -m 700 -o 1000 -g 1000 /var/lib/hostwright
COPY --from=kustomize /app/kustomize /usr/local/bin/kustomize
COPY --from=sops /usr/local/bin/sops /usr/local/bin/sops
COPY --from=build /opt/hostwright /opt/hostwright
# Only /var/lib/hostwright and /tmp are written to.
ENV PATH=/opt/hostwright/bin:/usr/local/bin:/usr/bin:/bin HOSTWRIGHT_STATE=/var/lib/hostwright
WORKDIR /var/lib/hostwright
USER 1000:1000
EXPOSE 9464
ENTRYPOINT ["tini", "-s", "--", "hostwright"]
CMD ["--help"]
