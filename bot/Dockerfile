# Build from the repository's root: docker build -f bot/Dockerfile -t vigil .
# docs/containers.md says how to run it.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /vigil ./bot/cmd/vigil

FROM debian:13-slim
# Jobs' commands need a shell, and tini reaps the processes that they leave behind.
# A mounted workspace often belongs to another user, which git refuses unless it is told.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home vigil \
    && install -d -o vigil -g vigil /workspace \
    && install -d -o vigil -g vigil -m 700 /var/lib/vigil \
    && git config --system safe.directory /workspace
# Pages that scripts fill need a browser. To add one, build with --build-arg BROWSER=chromium.
# Chromium's sandbox makes user namespaces, which Docker's default seccomp profile forbids,
# so run that image with a profile that allows clone, unshare, setns and chroot.
ARG BROWSER
RUN if [ -n "$BROWSER" ]; then \
        apt-get update \
        && apt-get install -y --no-install-recommends "$BROWSER" \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=build /vigil /usr/local/bin/vigil

USER 10001:10001
ENV VIGIL_STATE_DIR=/var/lib/vigil
VOLUME /var/lib/vigil
WORKDIR /workspace
ENTRYPOINT ["tini", "--", "vigil"]
CMD ["serve"]
