# The environment only: jobs read viewrl's code from the host, so editing it needs no rebuild.
# viewrl.workflow.recipe also turns this file into an Apptainer definition.
ARG BASE_IMAGE=docker.io/library/debian:12.11-slim
FROM ${BASE_IMAGE}

# Mesa renders without a GPU: through EGL, or as OSMesa on a node with more EGL devices than MuJoCo lists.
# torch.compile needs g++ and Python's headers at run time.
RUN apt-get -o APT::Sandbox::User=root update \
    && DEBIAN_FRONTEND=noninteractive apt-get -o APT::Sandbox::User=root -o DPkg::Options::=--force-unsafe-io \
    install -y --no-install-recommends \
    ca-certificates git python3 python3-venv python3-dev g++ libegl1 libopengl0 libgl1 libgl1-mesa-dri libosmesa6 \
    && rm -rf /var/lib/apt/lists/*

# Container runtimes mount NVIDIA's EGL library, but not always the vendor file that makes EGL look for it.
COPY workflow/container/10_nvidia.json /usr/share/glvnd/egl_vendor.d/
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility

# `apptainer --nv` also mounts the host's vendor-neutral GL libraries, which may need a newer glibc than the image has.
# These links put the image's own ahead of them. NVIDIA's libraries work with any recent glibc and stay the host's.
RUN mkdir /opt/glvnd && for name in libEGL.so.1 libGL.so.1 libGLX.so.0 libGLdispatch.so.0 libOpenGL.so.0; do \
    ln -s /usr/lib/*-linux-gnu/$name /opt/glvnd/$name && ln -s $name /opt/glvnd/${name%.*} || exit; done
ENV LD_LIBRARY_PATH=/opt/glvnd

# cuda, cuda12 or cpu. CUDA's libraries come with torch's wheels; only the driver is the host's.
ARG VARIANT=cuda
COPY requirements.lock workflow/container/cuda12.lock scripts/make_env.py /opt/viewrl/
RUN PIP_NO_CACHE_DIR=1 python3 /opt/viewrl/make_env.py /opt/venv --for-image \
    --cuda12-lock /opt/viewrl/cuda12.lock --lock /opt/viewrl/requirements.lock --torch ${VARIANT}
ENV PATH=/opt/venv/bin:$PATH PYTHONNOUSERSITE=1
