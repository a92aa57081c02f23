kind: method
defaults: [replay, _self_]
memory: 20
share: 0
