# Sources: [DrQ] the release of Image Augmentation Is All You Need; [Dopamine] the Atari-100k lab's DrQ.
description: SAC or DQN on randomly shifted images
label: DrQ
citation: Image Augmentation Is All You Need
color: "#7B3FC4"
learners: [sac, rainbow]

settings:
  revision: 1

on_learner:
  sac:
    encoder.output: layer-norm-tanh  # DrQ
    sac.views: 2  # DrQ
  rainbow:
    encoder: {output: relu, dim: 512}  # Dopamine: one shared hidden layer
    pixels.intensity: 0.05  # Dopamine
    rainbow: {hidden: null, noisy: false, distributional: false, prioritized: false, epsilon: 0.1}  # Dopamine

suites:
  dmc:
    settings:
      pixels.shift: 4  # DrQ
      encoder.init: orthogonal  # DrQ
      sac: {temperature_lr: 1e-3, temperature_beta1: 0.9, encoder_tau: 0.01}  # DrQ
    tasks:
      cheetah-run: {sac.lr: 1e-3}  # DrQ
    scales:
      laptop:
        settings: {pixels.shift: 2}
        tasks:
          finger-spin: {sac.encoder_tau: 0.05}  # as the critic's
  atari:
    settings:
      pixels.shift: 4  # Dopamine
      encoder: {padding: [2, 2, 1], init: xavier}  # Dopamine
      rainbow:
        random_steps: 1600  # Dopamine
        updates: 1  # Dopamine
        epsilon_steps: 5000  # Dopamine
        evaluation_epsilon: 0.05  # Dopamine
        max_grad_norm: null  # Dopamine
        encoder_gradient: 1  # Dopamine
    scales:
      laptop:
        settings: {pixels.shift: 1}
  probe:
    settings: {steps: 2400, pixels.shift: 1}
  gym:
    settings: {pixels.shift: 2}  # ours
    scales: {paper: {settings: {pixels.shift: 4}}}  # ours
