name: fastsnake
display_name: fastsnake
categories: [Segmentation, Annotation, Measurement]
contributions:
  commands:
    - id: fastsnake.panel
      title: Outline objects
      python_name: fastsnake.napari.panel:Panel
    - id: fastsnake.read
      title: Read a DICOM file
      python_name: fastsnake.napari.reader:reader_for
  widgets:
    - command: fastsnake.panel
      display_name: Outline objects
  readers:
    - command: fastsnake.read
      filename_patterns: ["*.dcm", "*.DCM"]
      accepts_directories: false
