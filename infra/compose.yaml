# docs/operations.md explains the variables. Add `--profile gpu` for the GPU worker.
name: obverse

# Only the service `bucket` builds this image: several builds of one tag can collide.
x-image: &cpu
  image: obverse:0.3.0-cpu
  pull_policy: never

x-database: &database
  PGHOST: postgres
  PGUSER: obverse
  PGPASSWORD: ${POSTGRES_PASSWORD:?}

x-storage: &storage
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}

x-patience: &patience {interval: 10s, timeout: 5s, retries: 6, start_period: 120s}

x-worker: &worker
  init: true
  restart: unless-stopped
  environment:
    <<: *storage
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?}
    PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
    MLFLOW_TRACKING_URI: http://mlflow:5000
    MLFLOW_UI_URL: http://127.0.0.1:5000
    MLFLOW_TRACKING_USERNAME: admin
    MLFLOW_TRACKING_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?}
  depends_on:
    prefect: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}
  healthcheck:
    <<: *patience
    test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/health').raise_for_status()"]

services:
  postgres:
    image: postgres:18.1
    restart: unless-stopped
    environment:
      POSTGRES_USER: obverse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, obverse]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for credentials, so the others stay inside the container.
    command: server -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *storage
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      <<: *patience
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/status"]

  bucket:
    <<: *cpu
    build: {context: "${OBVERSE_SOURCE:-..}", dockerfile: infra/Dockerfile, target: cpu}
    command: serve bucket s3 8333
    environment: *storage
    depends_on:
      s3: {condition: service_healthy}

  prefect:
    <<: *cpu
    restart: unless-stopped
    command: serve prefect 0.0.0.0 4200
    environment:
      <<: *database
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?}
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *cpu
    restart: unless-stopped
    command: serve mlflow 0.0.0.0 5000
    environment:
      <<: [*database, *storage]
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?}
      MLFLOW_SERVER_ALLOWED_HOSTS: ${MLFLOW_SERVER_ALLOWED_HOSTS:-}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_FLASK_SERVER_SECRET_KEY:?}
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  cpu-worker:
    <<: [*cpu, *worker]
    command: obverse worker cpu --health-check
    volumes: ["cpu-cache:/home/obverse/.cache"]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: obverse:0.3.0-cuda
    build: {context: "${OBVERSE_SOURCE:-..}", dockerfile: infra/Dockerfile, target: cuda}
    command: obverse worker gpu --health-check
    volumes: ["gpu-cache:/home/obverse/.cache"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  postgres:
  s3:
  cpu-cache:
  gpu-cache:
