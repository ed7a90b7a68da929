# Untried. From the root of a checkout: docker build --file deploy/Dockerfile --tag dueline .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY .cargo .cargo
COPY crates crates
COPY bench/Cargo.toml bench/
COPY bench/src bench/src
RUN cargo install --locked --path crates/dueline --root /installed

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data dueline
COPY --from=build /installed/bin/dueline /usr/local/bin/
USER dueline
WORKDIR /data
VOLUME /data
ENV DUELINE_LISTEN=0.0.0.0:8420
EXPOSE 8420
ENTRYPOINT ["dueline"]
CMD ["serve"]
