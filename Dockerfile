FROM python:3.13-slim AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
ENV UV_PROJECT_ENVIRONMENT=/opt/sidecar UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
# Add "--extra speech" for local speech models.
ARG EXTRAS="--extra traces"
WORKDIR /src
# The dependencies have a layer of their own, which outlasts a change to the source.
COPY pyproject.toml uv.lock ./
COPY client/pyproject.toml client/
RUN uv sync --frozen --no-dev --no-install-workspace $EXTRAS
COPY . .
RUN uv sync --frozen --no-dev --no-editable $EXTRAS

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/sidecar sidecar
COPY --from=build /opt/sidecar /opt/sidecar
ENV PATH=/opt/sidecar/bin:$PATH SIDECAR_DATA_DIR=/var/lib/sidecar/data HF_HOME=/var/lib/sidecar/models
USER 10001:10001
WORKDIR /var/lib/sidecar
VOLUME /var/lib/sidecar
EXPOSE 8700
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8700, timeout=4); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["sidecar"]
CMD ["api", "--host", "0.0.0.0"]
