"""Experience as tensors: storage, sampling and augmentation, all on the training device."""
