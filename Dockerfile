# The environment only: jobs read viewrl's code from the checkout, so editing it needs no rebuild.
# viewrl.workflow.image also turns this file into an Apptainer definition, from ARG, FROM, COPY, RUN and ENV.
ARG BASE_IMAGE=docker.io/library/debian:12.11-slim
FROM ${BASE_IMAGE}

# Mesa renders where there is no GPU.
RUN apt-get -o APT::Sandbox::User=root update \
    && DEBIAN_FRONTEND=noninteractive apt-get -o APT::Sandbox::User=root install -y --no-install-recommends \
    ca-certificates git python3 python3-venv libegl1 libopengl0 libgl1 libgl1-mesa-dri \
    && rm -rf /var/lib/apt/lists/*

# Container runtimes mount NVIDIA's EGL library, but not always the vendor file that makes EGL look for it.
COPY workflow/container/10_nvidia.json /usr/share/glvnd/egl_vendor.d/
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility

# cuda or cpu. CUDA's libraries come with torch's wheels; only the driver is the host's.
ARG VARIANT=cuda
# torch.compile builds its launchers at run time.
RUN if [ ${VARIANT} = cuda ]; then apt-get -o APT::Sandbox::User=root update \
    && DEBIAN_FRONTEND=noninteractive apt-get -o APT::Sandbox::User=root install -y --no-install-recommends \
    g++ python3-dev && rm -rf /var/lib/apt/lists/*; fi
COPY requirements.lock scripts/make_env.py /opt/viewrl/
RUN PIP_NO_CACHE_DIR=1 python3 /opt/viewrl/make_env.py /opt/venv --lock /opt/viewrl/requirements.lock --torch ${VARIANT}
ENV PATH=/opt/venv/bin:$PATH PYTHONNOUSERSITE=1
