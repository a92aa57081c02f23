kind: model
defaults: [transformer, _self_]
hidden: 8
