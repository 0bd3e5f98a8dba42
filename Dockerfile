FROM node:22-slim AS build
WORKDIR /opt/daytwo
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# All but libsql, which is native, is bundled into dist.
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

# Debian has no package of Helm.
FROM node:22-slim AS helm
ARG HELM_VERSION=4.2.0
ARG TARGETARCH
ARG ARCHIVE=helm-v${HELM_VERSION}-linux-${TARGETARCH}.tar.gz
WORKDIR /opt/helm
ADD https://get.helm.sh/${ARCHIVE} https://get.helm.sh/${ARCHIVE}.sha256sum ./
RUN sha256sum --check "${ARCHIVE}.sha256sum" && tar --extract --no-same-owner --strip-components=1 --file "${ARCHIVE}"

FROM node:22-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=helm /opt/helm/helm /usr/local/bin/helm
COPY --from=build /opt/daytwo/package.json /opt/daytwo/
COPY --from=build /opt/daytwo/node_modules /opt/daytwo/node_modules
COPY --from=build /opt/daytwo/dist /opt/daytwo/dist
RUN chmod +x /opt/daytwo/dist/daytwo.js \
  && ln -s /opt/daytwo/dist/daytwo.js /usr/local/bin/daytwo \
  && install -d -o node -g node -m 700 /var/lib/daytwo
ENV DAYTWO_HOME=/var/lib/daytwo
# The user `node`, by number so that Kubernetes can tell that it is not root. ssh needs a user that has a name.
USER 1000:1000
EXPOSE 8080
# git and helm leave orphans when they are stopped, and Node would not collect them.
ENTRYPOINT ["tini", "--", "daytwo"]
CMD ["serve", "--host=0.0.0.0", "--port=8080"]
