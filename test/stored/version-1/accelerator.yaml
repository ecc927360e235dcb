# A host profile, fitted by fabriclab calibrate.
preset: h100
nic: rdma
launchUs: 12.8
stepLlUs: 0.268
stepSimpleUs: 3.37
stepSwitchUs: 6.86
scaleUpShare: 0.884
switchShare: 0.616
channelGBps: 36.9
stagingGBps: 420
networkStepLlUs: 16.9
networkStepLl128Us: 1.45
networkStepSimpleUs: 5.17
ringPostingUs: 2.79
nicLatencyUs: 0.592
nicShare: 0.717
