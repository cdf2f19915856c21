# Build in a checkout of Obverse: docker build -f infra/Dockerfile --target cpu -t obverse:0.3.0-cpu .
FROM python:3.11.13-slim-bookworm AS builder
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
RUN python -m venv /opt/obverse
ENV PATH=/opt/obverse/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/constraints.txt
COPY constraints.txt /constraints.txt

FROM builder AS cpu-packages
RUN pip install torch --index-url https://download.pytorch.org/whl/cpu --no-deps
COPY . /source
RUN pip install '/source[s3,servers,dask]' prefect-kubernetes

# PyPI's torch brings its own CUDA libraries. The host needs only the driver.
FROM builder AS cuda-packages
RUN pip install torch
COPY . /source
RUN pip install '/source[s3,dask]'

FROM python:3.11.13-slim-bookworm AS base
RUN useradd --create-home --uid 1000 obverse && install -d -o obverse /home/obverse/.cache
COPY infra/serve /usr/local/bin/serve
ENV PATH=/opt/obverse/bin:$PATH DO_NOT_TRACK=true
USER 1000
WORKDIR /home/obverse

FROM base AS cuda
# Triton compiles some of torch's kernels at run time.
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
USER 1000
COPY --from=cuda-packages /opt/obverse /opt/obverse
CMD ["obverse", "worker", "gpu"]

FROM base AS cpu
COPY --from=cpu-packages /opt/obverse /opt/obverse
CMD ["obverse", "worker", "cpu"]
