version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-deep-networks.ga
  testParameterFiles:
  - /lesson-deep-networks-tests.yml
  authors:
  - name: The galaxy-fnn contributors
