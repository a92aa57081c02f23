kind: model
defaults: [gru, _self_]
hidden: 8
