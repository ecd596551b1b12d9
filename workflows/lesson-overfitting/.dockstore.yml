version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-overfitting.ga
  testParameterFiles:
  - /lesson-overfitting-tests.yml
  authors:
  - name: The galaxy-fnn contributors
