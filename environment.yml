# The same packages as `make env` and the image, with conda: conda env create -f environment.yml
name: viewrl
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
