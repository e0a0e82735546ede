title: An error message names the fix, which is needed again weeks later
category: error_recovery
values: {report: word, csv: word, xml: word, zip: word}
steps:
  - &pause {filler: 12}
  - task: "Choose the format in which to upload the {report} report."
    about: "{report}"
    options: ["{csv}", "{xml}", "{zip}"]
    right: "{zip}"
    practice: true
    failed: "The {report} upload in $choice was rejected. The portal takes {report} reports as {zip}."
    worked: "The {report} report was accepted as $choice."
  - *pause
  - task: "Choose the format in which to upload the {report} report."
    about: "{report}"
    options: ["{csv}", "{xml}", "{zip}"]
    right: "{zip}"
    after: 4w
  - *pause
  - task: "It's month end, and {report} has to go to the portal again. As what?"
    about: "{report}"
    options: ["{xml}", "{csv}", "{zip}"]
    right: "{zip}"
    after: 4w
