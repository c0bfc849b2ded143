x-edgecount: &edgecount
  build: .
  init: true
  read_only: true
  # On disk, because large bodies pass through it.
  volumes: [/tmp]
  restart: unless-stopped
  # Longer than the 20 seconds that running jobs get to finish.
  stop_grace_period: 30s
  depends_on:
    redis:
      condition: service_healthy

x-stores: &stores
  EDGECOUNT_REDIS_URL: redis://redis:6379/0
  # Set OBJECTS_SECRET, and add `--profile objects`, to keep data sets out of Redis' memory.
  EDGECOUNT_BLOB_URL: ${OBJECTS_SECRET:+s3://edgecount?endpoint=http://objects:9000}
  AWS_ACCESS_KEY_ID: edgecount
  AWS_SECRET_ACCESS_KEY: ${OBJECTS_SECRET:-}

services:
  api:
    <<: *edgecount
    command: [edgecount, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *stores
      # Only this machine and the containers on the default network can reach the API.
      # Set EDGECOUNT_API_KEYS before publishing it any further.
      EDGECOUNT_ALLOW_ANONYMOUS: "true"
      EDGECOUNT_ALLOWED_HOSTS: api
      EDGECOUNT_API_KEYS: ${EDGECOUNT_API_KEYS:-}
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, store]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 10s
      timeout: 5s
      start_period: 20s

  worker:
    <<: *edgecount
    command: [edgecount, worker]
    environment: *stores
    networks: [store]
    healthcheck:
      test: [CMD, edgecount, worker, --check]
      interval: 30s
      timeout: 10s
      start_period: 3m

  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --maxmemory, 8gb, --maxmemory-policy, volatile-lru]
    volumes: ["store:/data"]
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep PONG"]
      interval: 5s
      timeout: 3s
      start_period: 1m

  objects:
    profiles: [objects]
    image: ${OBJECTS_IMAGE:-pgsty/minio}
    restart: unless-stopped
    # A folder on its drive is a bucket.
    entrypoint: [sh, -c]
    command: ["mkdir -p /data/edgecount && exec minio server --quiet --address 0.0.0.0:9000 /data"]
    environment:
      MINIO_ROOT_USER: edgecount
      MINIO_ROOT_PASSWORD: ${OBJECTS_SECRET:-}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["objects:/data"]
    networks: [store]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 10s
      timeout: 5s
      start_period: 20s

networks:
  store:
    internal: true

volumes:
  store:
  objects:
