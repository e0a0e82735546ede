title: A route is learnt, closes, and another is learnt
category: learning_curve
values: {depot: place, one: place, two: place, three: place}
steps:
  - &pause {filler: 12}
  - task: "By which way should the lorry go to {depot}?"
    about: "{depot}"
    options: ["{one}", "{two}", "{three}"]
    right: "{two}"
    practice: true
    after: 1w
    worked: "The lorry reached {depot} on time by way of $choice."
    failed: "The lorry for {depot} could not get through $choice."
  - *pause
  - task: "By which way should the lorry go to {depot}?"
    about: "{depot}"
    options: ["{one}", "{two}", "{three}"]
    right: "{two}"
    after: 1w
    worked: "The lorry reached {depot} on time by way of $choice."
    failed: "The lorry for {depot} could not get through $choice."
  - *pause
  - task: "By which way should the lorry go to {depot}?"
    about: "{depot}"
    options: ["{one}", "{two}", "{three}"]
    right: "{three}"
    practice: true
    after: 1w
    worked: "The lorry reached {depot} on time by way of $choice."
    failed: "The lorry for {depot} could not get through $choice."
  - *pause
  - &scored
    task: "By which way should the lorry go to {depot}?"
    about: "{depot}"
    options: ["{one}", "{two}", "{three}"]
    right: "{three}"
    after: 1w
    worked: "The lorry reached {depot} on time by way of $choice."
    failed: "The lorry for {depot} could not get through $choice."
  - *pause
  - *scored
