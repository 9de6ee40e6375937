FROM python:3.13-slim AS build
COPY . /src
RUN python -m venv /opt/sayso \
    && /opt/sayso/bin/pip install --no-cache-dir '/src[postgres]'

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --home-dir /var/lib/sayso --no-create-home sayso \
    && install -d -o sayso -g sayso -m 700 /var/lib/sayso \
    && install -d /etc/sayso/brain
COPY --from=build /opt/sayso /opt/sayso
COPY --chmod=644 deploy/container.yaml /etc/sayso/config.yaml

ENV PATH=/opt/sayso/bin:$PATH HOME=/var/lib/sayso SAYSO_CONFIG=/etc/sayso/config.yaml
USER 10001:10001
WORKDIR /var/lib/sayso
VOLUME /var/lib/sayso
EXPOSE 8470

# http.client, unlike urllib, pays no heed to a proxy in the environment.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s CMD ["python", "-c", \
    "import http.client, os, sys; \
    gateway = http.client.HTTPConnection('127.0.0.1', int(os.getenv('SAYSO_PORT') or 8470)); \
    gateway.request('GET', '/healthz'); \
    sys.exit(gateway.getresponse().status != 200)"]

ENTRYPOINT ["sayso"]
CMD ["serve", "--log-format", "json"]
