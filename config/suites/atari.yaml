# Sources: [paper] Accelerating Representation Learning with View-Consistent Dynamics in Data-Efficient
# Reinforcement Learning (VCD); [SPR] the agent that it builds on, as its authors released it; [ours] neither.
description: Atari games, under the Atari-100k protocol
learner: rainbow
score:
  # Random and human scores of the 57 games, as in DeepMind's DQN Zoo (dqn_zoo/atari_data.py). The 26 of Atari-100k
  # agree with rliable's notebook (Agarwal et al., Deep Reinforcement Learning at the Edge of the Statistical
  # Precipice). Other games have raw scores only.
  references:
    alien: [227.8, 7127.7]
    amidar: [5.8, 1719.5]
    assault: [222.4, 742.0]
    asterix: [210.0, 8503.3]
    asteroids: [719.1, 47388.7]
    atlantis: [12850.0, 29028.1]
    bank_heist: [14.2, 753.1]
    battle_zone: [2360.0, 37187.5]
    beam_rider: [363.9, 16926.5]
    berzerk: [123.7, 2630.4]
    bowling: [23.1, 160.7]
    boxing: [0.1, 12.1]
    breakout: [1.7, 30.5]
    centipede: [2090.9, 12017.0]
    chopper_command: [811.0, 7387.8]
    crazy_climber: [10780.5, 35829.4]
    defender: [2874.5, 18688.9]
    demon_attack: [152.1, 1971.0]
    double_dunk: [-18.6, -16.4]
    enduro: [0.0, 860.5]
    fishing_derby: [-91.7, -38.7]
    freeway: [0.0, 29.6]
    frostbite: [65.2, 4334.7]
    gopher: [257.6, 2412.5]
    gravitar: [173.0, 3351.4]
    hero: [1027.0, 30826.4]
    ice_hockey: [-11.2, 0.9]
    jamesbond: [29.0, 302.8]
    kangaroo: [52.0, 3035.0]
    krull: [1598.0, 2665.5]
    kung_fu_master: [258.5, 22736.3]
    montezuma_revenge: [0.0, 4753.3]
    ms_pacman: [307.3, 6951.6]
    name_this_game: [2292.3, 8049.0]
    phoenix: [761.4, 7242.6]
    pitfall: [-229.4, 6463.7]
    pong: [-20.7, 14.6]
    private_eye: [24.9, 69571.3]
    qbert: [163.9, 13455.0]
    riverraid: [1338.5, 17118.0]
    road_runner: [11.5, 7845.0]
    robotank: [2.2, 11.9]
    seaquest: [68.4, 42054.7]
    skiing: [-17098.1, -4336.9]
    solaris: [1236.3, 12326.7]
    space_invaders: [148.0, 1668.7]
    star_gunner: [664.0, 10250.0]
    surround: [-10.0, 6.5]
    tennis: [-23.8, -8.3]
    time_pilot: [3568.0, 5229.2]
    tutankham: [11.4, 167.6]
    up_n_down: [533.4, 11693.2]
    venture: [0.0, 1187.5]
    video_pinball: [16256.9, 17667.9]
    wizard_of_wor: [563.5, 4756.5]
    yars_revenge: [3092.9, 54576.9]
    zaxxon: [32.5, 9173.3]

settings:
  steps: 400_000  # paper, 4.1: 100,000 agent steps
  env:
    revision: 1
    episode_steps: 108_000  # SPR
    action_repeat: 4  # SPR
    frame_stack: 4  # SPR
    size: 84  # SPR
    color: grey  # SPR
    rendering: stock  # SPR: bilinear resizing
    clip_rewards: true  # SPR
    life_terminal: true  # SPR
  evaluation:
    episodes: 0  # SPR: one evaluation, at the end
    final_episodes: 100  # SPR
    parallel: 25  # ours
  encoder:
    channels: [32, 64, 64]  # SPR
    kernels: [8, 4, 3]  # SPR
    strides: [4, 2, 1]  # SPR
    init: torch  # SPR
  rainbow:
    capacity: 105_000  # ours: the whole run, with a frame more for each life
    random_steps: 2000  # SPR
    batch: 32  # SPR
    updates: 2  # SPR
    discount: 0.99  # SPR
    n_step: 10  # SPR
    lr: 1e-4  # SPR
    adam_eps: 1.5e-4  # SPR
    max_grad_norm: 10  # SPR
    target_period: 1  # SPR; the paper's tau of 0 is this full copy
    encoder_gradient: 0.7071068  # SPR
    atoms: 51  # SPR
    value_limit: 10  # SPR
    noisy_std: 0.5  # SPR
    priority_exponent: 0.5  # SPR
    importance_exponent: 0.4  # SPR
    evaluation_epsilon: 0.001  # SPR

scales:
  laptop:
    settings:
      steps: 48_000
      env: {size: 42, frame_stack: 3, episode_steps: 10_000, rendering: fast}
      evaluation: {final_episodes: 20, parallel: 10}
      pixels: {differences: true, background: true, divisor: 32}
      encoder: {channels: [16, 32, 32], kernels: [4, 3, 3], strides: [2, 2, 2], padding: [], dim: 128, init: orthogonal}
      rainbow:
        random_steps: 1000
        updates: 1
        discount: 0.97
        n_step: 10
        lr: 5e-4
        atoms: 21
        value_limit: 3
        noisy_std: 0.2
  smoke:
    settings:
      steps: 240
      env.episode_steps: 120
      evaluation: {final_episodes: 2}
      rainbow: {random_steps: 50, batch: 8}

names: [
  adventure, air_raid, alien, amidar, assault, asterix, asteroids, atlantis, atlantis2, backgammon, bank_heist,
  basic_math, battle_zone, beam_rider, berzerk, blackjack, bowling, boxing, breakout, carnival, casino, centipede,
  chopper_command, crazy_climber, crossbow, darkchambers, defender, demon_attack, donkey_kong, double_dunk,
  earthworld, elevator_action, enduro, entombed, et, fishing_derby, flag_capture, freeway, frogger, frostbite,
  galaxian, gopher, gravitar, hangman, haunted_house, hero, human_cannonball, ice_hockey, jamesbond, journey_escape,
  kaboom, kangaroo, keystone_kapers, king_kong, klax, koolaid, krull, kung_fu_master, laser_gates, lost_luggage,
  mario_bros, miniature_golf, montezuma_revenge, mr_do, ms_pacman, name_this_game, othello, pacman, phoenix, pitfall,
  pitfall2, pong, pooyan, private_eye, qbert, riverraid, road_runner, robotank, seaquest, sir_lancelot, skiing,
  solaris, space_invaders, space_war, star_gunner, superman, surround, tennis, tetris, tic_tac_toe_3d, time_pilot,
  trondead, turmoil, tutankham, up_n_down, venture, video_checkers, video_chess, video_cube, video_pinball,
  wizard_of_wor, word_zapper, yars_revenge, zaxxon
]
