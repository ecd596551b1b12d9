version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-batch-size.ga
  testParameterFiles:
  - /lesson-batch-size-tests.yml
  authors:
  - name: The galaxy-fnn contributors
