# From the root of the checkout: docker build --file deploy/Dockerfile --tag REPOSITORY:VERSION .

ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY tools/common.sh tools/setup tools/
COPY tools/packages tools/packages
RUN tools/setup build package
COPY . .
RUN tools/package

FROM ${BASE}
COPY --from=build /src/build/packages/slipway_*.deb /tmp/
# The submitter uses git and ssh to find the commit that a job's code names, and ssh needs its user
# to have a name.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/slipway_*.deb git openssh-client \
    && rm -r /tmp/slipway_*.deb /var/lib/apt/lists/* \
    && groupmod --gid 65532 slipway \
    && usermod --uid 65532 slipway \
    && install --directory --owner=slipway --group=slipway --mode=700 /var/lib/slipway
USER 65532:65532
ENV SLIPWAY_HOME=/var/lib/slipway
EXPOSE 50051 8080 9464
CMD ["slipwayd", "--grpc-listen=0.0.0.0:50051", "--http-listen=0.0.0.0:8080", \
     "--metrics-listen=0.0.0.0:9464"]
