# Untested: this file has never been built. From the checkout's root:
#   docker build -f deploy/Dockerfile -t tagaura .
FROM python:3.12-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY config /src/config
COPY indexer /src/indexer
COPY service /src/service
COPY tagaura /src/tagaura
RUN pip install --no-cache-dir /src \
    && useradd --system --uid 10001 --home-dir /data tagaura \
    && install -d -o tagaura -m 700 /data

USER tagaura
ENV TAGAURA_DATA=/data TAGAURA_HOST=0.0.0.0 NUMBA_CACHE_DIR=/data/.kernel
VOLUME /data
EXPOSE 8420
HEALTHCHECK --start-period=180s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/readyz')"]
ENTRYPOINT ["tagaura"]
CMD ["serve"]
