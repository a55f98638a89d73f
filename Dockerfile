ARG BASE=python:3.15.1-slim-bookworm

FROM ${BASE} AS build
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
WORKDIR /source
RUN python3 -m venv /opt/riskbound
# The dependencies come first, so that a change to the code reuses their layer.
COPY requirements/runtime.txt ./
RUN /opt/riskbound/bin/pip install --only-binary :all: --no-deps --requirement runtime.txt
COPY pyproject.toml README.md ./
COPY app app
RUN /opt/riskbound/bin/pip install --no-deps . \
    && /opt/riskbound/bin/pip check \
    && /opt/riskbound/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
COPY --from=build /opt/riskbound /opt/riskbound
ENV PATH=/opt/riskbound/bin:$PATH RISKBOUND_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s CMD ["python3", "-c", "\
import http.client, os; \
port = os.getenv('RISKBOUND_PORT') or os.getenv('PORT', '8080'); \
service = http.client.HTTPConnection('127.0.0.1', int(port)); \
service.request('GET', '/health'); \
raise SystemExit(service.getresponse().status != 200)"]
ENTRYPOINT ["riskbound"]
CMD ["serve"]
