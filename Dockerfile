FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 make build && mkdir /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# For the processor's timezone setting.
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /usr/share/
ENV ZONEINFO=/usr/share/zoneinfo.zip
COPY --from=build /src/bin/otelcol-apiserver /src/bin/apiserverlog /usr/local/bin/
COPY --from=build --chown=65532:65532 /state /var/lib/otelcol-apiserver
COPY config /etc/otelcol-apiserver/config
COPY LICENSE /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/otelcol-apiserver"]
CMD ["--config=/etc/otelcol-apiserver/config/node.yaml"]
