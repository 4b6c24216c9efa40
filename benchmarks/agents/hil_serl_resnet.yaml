# agent=hil_serl on a frozen, pretrained encoder, as the original has.
defaults: [hil_serl, _self_]
network: {backbone: resnet18}
