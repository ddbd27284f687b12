# The least that Timeflux can be asked to do: one 512 Hz signal cut into one-second windows.
graphs:
  - nodes:
      - id: signal
        module: timeflux.nodes.random
        class: Signal
        params: { channels: 1, rate: 512 }
      - id: window
        module: timeflux.nodes.window
        class: Slide
        params: { length: 1, step: 1 }
    edges:
      - { source: signal, target: window }
    rate: 10
